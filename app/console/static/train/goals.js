// The user's goals, the algorithms for each, and the column roles that they read.

export const GOALS = {
  words: { title: "Word vectors", note: "Find related words, or items that go together.", kind: "words", roles: [] },
  texts: { title: "Compare texts", note: "A vector for each sentence or document.", kind: "terms", roles: ["pair_field"] },
  search: { title: "Search", note: "Find documents by their words and their meaning.", kind: "index", roles: ["id_field", "keep_fields"] },
  classify: { title: "Classify", note: "Learn labels from examples.", kind: "classifier", roles: ["label_field"] },
  topics: { title: "Find topics", note: "Sort texts that have no labels yet.", roles: [] },
};

const ALGORITHMS = {
  word2vec: ["words", "Quick, and a good first choice."],
  fasttext: ["words", "Also knows rare and misspelt words."],
  glove: ["words", "Learns from co-occurrence counts."],
  nnlm: ["words", "Also predicts the next word."],
  import: ["words", "A model trained elsewhere."],
  contrastive: ["texts", "Learns from your text alone, or from pairs."],
  distill: ["texts", "Learns from a sentence encoder that you upload."],
  encoder: ["texts", "Serves a sentence encoder that you upload, as a zip or tar archive."],
  topics: ["topics", "Finds the topics, and learns to tell them apart."],
  tfidf: ["texts", "Weighs the words that texts share."],
};

/** An algorithm that is not listed here is placed by its kind of model. */
export function goalOf(name, jobs) {
  return ALGORITHMS[name]?.[0] ?? Object.keys(GOALS).find((each) => GOALS[each].kind === jobs.get(name).kind) ?? "words";
}

/** Return the goal's algorithms as {value, note}. */
export function algorithmsFor(goal, jobs) {
  const names = [...new Set([...Object.keys(ALGORITHMS), ...jobs.keys()])].filter((name) => jobs.has(name) && goalOf(name, jobs) === goal);
  return names.map((value) => ({ value, note: ALGORITHMS[value]?.[1] ?? jobs.get(value).description }));
}
