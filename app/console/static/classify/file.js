// The view that labels every row of a file, and hands it back in the same format.

import { receive } from "../api.js";
import { h } from "../dom.js";
import { count, finePercent, plural } from "../format.js";
import { answers } from "../models.js";
import { fileCall } from "../tables/calls.js";
import { oneFileForm } from "../tables/chooser.js";
import { download, field } from "../widgets.js";

export const labelFile = {
  title: "Label a file",
  about: "Get your file back, with a label and its probability beside each row. Nothing is stored on the server.",
  suits: answers("classify"),
  answer(model, state) {
    const standard = model.spec.params.multi_label ? 0.5 : 0;
    const threshold = h("input", { type: "number", min: 0, max: 1, step: "any", value: state.threshold ?? standard, required: true });
    return oneFileForm(model, [
      h("div.row", h("div.wide", field("Least probability", threshold)), h("button.primary", "Label the rows")),
      h("small", "A label that is less probable than this is not given."),
    ], (file, read) => labelled(file, fileCall("label", file, read, { ref: model.ref, threshold: threshold.value })));
  },
};

async function labelled({ name }, call) {
  const reply = await receive(call, "blob");
  const [rows, answered] = ["X-Rows", "X-Labelled"].map((header) => Number(reply.getResponseHeader(header)));
  const [, stem, ending = ""] = name.match(/^(.+?)(\.\w+)??(\.(gz|bz2|xz|zst|zip))?$/i);
  return h("div.actions",
    download(reply.response, `${stem}-labelled${reply.getResponseHeader("X-Ending") || ending}`),
    h("span.muted", `${count(answered)} of ${plural(rows, "row")} got a label (${finePercent(answered / rows)}).`));
}
