// What a column can be marked as, and what can be built from which marks.

export const MARKS = new Map([
  ["input", "At the decision"],
  ["text", "Text"],
  ["later", "Later"],
  ["outcome", "Outcome"],
  ["time", "Follow-up"],
  ["baseline", "Score in use"],
  ["label", "Label"],
  ["id", "Id"],
  ["unused", "Unused"],
]);

/** Marks that may be given to many columns at once. */
export const BULK = ["input", "later", "label"];

// By kind of job. `uses` are the marks that it reads, beside the id, and `single` those of
// which it takes one column at most.
export const GOALS = new Map([
  [
    "risk",
    {
      title: "Risk model",
      text: "Ranks patients by their chance of the outcome.",
      action: "Train",
      uses: ["input", "text", "later", "outcome", "time", "baseline"],
      needs: ["input", "outcome"],
      single: ["outcome", "time", "id"],
      methods: ["auto", "additive", "rankprop", "net", "kernel"],
    },
  ],
  [
    "ldr",
    {
      title: "Map",
      text: "Learns a few coordinates in which cases with the same labels lie together.",
      action: "Train",
      uses: ["input", "text", "label"],
      needs: ["input", "label"],
      single: ["id"],
      methods: ["auto", "mlp", "rbf", "linear"],
    },
  ],
  [
    "study",
    {
      title: "Study of the later columns",
      text: "Measures what the columns known later are worth, in patients. It makes no model.",
      action: "Start the study",
      uses: ["input", "text", "later", "outcome"],
      needs: ["input", "later", "outcome"],
      single: ["outcome", "id"],
      methods: ["kernel", "net", "rankprop"],
    },
  ],
  [
    "transfer",
    {
      title: "New label on an existing map",
      text: "Learns one label from few rows, with the inputs and coordinates of another model.",
      action: "Train",
      uses: ["label"],
      needs: ["label"],
      single: ["label", "id"],
      methods: [],
    },
  ],
]);
