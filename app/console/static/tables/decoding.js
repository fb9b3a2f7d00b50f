// A chosen file's text, as a job would decode it.

export const ENCODINGS = ["utf-8", "gb18030", "big5", "cp1252", "utf-16", "cp932", "cp949", "cp1251"];

// Python's names for encodings that browsers know by another.
const LABELS = {
  cp932: "shift_jis", cp936: "gbk", cp949: "euc-kr", cp950: "big5", "latin-1": "latin1",
  "utf-8-sig": "utf-8", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be",
};
const GZIP = /^\x1f\x8b/;
const PACKED = /^(PK\x03\x04|\xfd7zXZ|BZh\d1AY|\(\xb5\/\xfd|PAR1|%PDF-|\xd0\xcf\x11\xe0|[^]{257}ustar)/;
const WORKBOOK = /\.(xlsx?|ods|numbers)$/i;

/** The error for a file that may be valid, but that only a job can read. */
export class NotForBrowsers extends Error {}

export class WrongEncoding extends Error {}

/** Resolves to {text, isWhole}. Every line end is "\n". */
export async function readText(file, encoding = "utf-8", limit = Infinity) {
  if (WORKBOOK.test(file.name)) throw new Error(`${file.name} is a spreadsheet’s own file. Save it as CSV, and choose that.`);
  const { bytes, isWhole } = await firstBytes(file, limit);
  if (PACKED.test(opening(bytes))) throw new NotForBrowsers(`A browser cannot look inside ${file.name}.`);
  const text = decoded(bytes, decoderFor(encoding, bytes), isWhole);
  if (text === null) throw new WrongEncoding(`${file.name} is not ${encoding} text. Choose the encoding that it was saved in.`);
  return { text: text.replaceAll("\ufeff", "").replaceAll(/\r\n?/g, "\n"), isWhole };
}

async function firstBytes(file, limit) {
  const isGzip = GZIP.test(opening(new Uint8Array(await file.slice(0, 2).arrayBuffer())));
  const reader = (isGzip ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream()).getReader();
  const chunks = [];
  let size = 0;
  while (size <= limit) {
    const { done, value } = await reader.read().catch(() => {
      throw new Error(`${file.name} cannot be read: it is damaged, or has changed since it was chosen. Choose it again.`);
    });
    if (done) break;
    chunks.push(value);
    size += value.length;
  }
  reader.cancel().catch(() => {});
  return { bytes: new Uint8Array(await new Blob(chunks).slice(0, Math.min(size, limit)).arrayBuffer()), isWhole: size <= limit };
}

const opening = (bytes) => String.fromCharCode(...bytes.subarray(0, 300));

function decoderFor(encoding, bytes) {
  const name = encoding.toLowerCase().replaceAll("_", "-");
  try {
    return new TextDecoder(name === "utf-16" && bytes[0] === 0xfe ? "utf-16be" : (LABELS[name] ?? name), { fatal: true });
  } catch {
    throw new NotForBrowsers(`A browser does not know the encoding ${encoding}.`);
  }
}

/**
 * Decode bytes, or return null if they are not text in this encoding. UTF-16 is valid UTF-8, but
 * full of NULs.
 */
function decoded(bytes, decoder, isWhole) {
  try {
    const text = decoder.decode(bytes, { stream: !isWhole });
    const start = text.slice(0, 8192);
    return start.split("\0").length - 1 > Math.max(1, start.length / 500) ? null : text;
  } catch {
    return null;
  }
}
