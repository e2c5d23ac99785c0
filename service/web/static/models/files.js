// What can be downloaded of a version, and the import of one that was exported.

import { call, path, send } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { card, notice, said } from "../ui/content.js";
import { field, input, nameInput } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { save } from "../ui/files.js";
import { reference } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";

const FORMATS = { xlsx: "Excel", csv: "CSV", parquet: "Parquet" };

export async function filesTab({ me, version, ref }) {
  const stem = `${version.name}-${version.version}`;
  const notes = h("div.stack.tight", { role: "status" });
  async function saveRows(format) {
    const reply = await send("GET", path`/v1/models/${ref}/rows`, { query: { format } });
    const lacks = JSON.parse(reply.headers.get("Wardrank-Notes"));
    fill(
      notes,
      lacks.map((text) => notice("info", said(text))),
    );
    await save(reply, `${stem}-rows.${format}`);
  }
  const download = (text, address, name) =>
    h(
      "div.row",
      actionButton(text, async () => save(await send("GET", address), name)),
    );
  return h(
    "div.narrow.stack",
    card(
      "Each patient’s results",
      h(
        "p",
        "The rows behind the report: each one’s id, outcome, and what was predicted while it was held out. This is patients’ data, and the download is audited.",
      ),
      h(
        "div.row",
        Object.entries(FORMATS).map(([format, text]) => actionButton(text, () => saveRows(format))),
      ),
      notes,
    ),
    version.method === "additive" &&
      card(
        "Points and SQL",
        h(
          "p",
          "The table of points, and a SQL query that gives the same risk inside your own database.",
        ),
        download("Download the points", path`/v1/models/${ref}/points`, `${stem}-points.zip`),
      ),
    card(
      "The version itself",
      h(
        "p",
        "One file with the model, its report and its FHIR mapping, which another Wardrank can import under Models. It also has each validation row’s score and outcome",
        version.holds_cases_of.length ? ", and the model holds training patients’ inputs." : ".",
      ),
      may(me, "admin")
        ? download("Export", path`/v1/models/${ref}/export`, `${stem}.zip`)
        : h("p.hint", "Only an admin can export it."),
    ),
  );
}

export function importVersion() {
  const [file, name] = [input({ type: "file", accept: ".zip", required: true }), nameInput()];
  async function work() {
    const [go, body] = [goUnlessLeft(), new FormData()];
    body.append("name", name.value);
    body.append("file", file.files[0]);
    const made = await call("POST", "/v1/models", { body });
    go(path`#/models/${reference(made)}/versions`);
  }
  ask(
    { title: "Import a version", action: "Import", work },
    field("Exported file", file, "The zip file from a version’s Files tab."),
    field(
      "Model name",
      name,
      "Under a new name it is live at once. Under a name in use it is a new version, and waits to be promoted.",
    ),
  );
}
