// BokehJS, which is fetched only once a page has a chart to draw.

import { failure } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";

const policy = window.trustedTypes?.createPolicy("bokeh", {
  createScriptURL: (name) => `/console/static/libraries/${name}`,
});
let loading = null;

/** Resolves to the library. After a failure, the next call tries again. */
export function loadBokeh() {
  loading ??= runScript("bokeh.min.js")
    .then(() => runScript("bokeh-api.min.js"))
    .then(() => window.Bokeh);
  loading.catch(() => (loading = null));
  return loading;
}

/** A figure that fills `element`, and is disposed of when `signal` ends the page's visit. */
export function figureIn(element, signal, options) {
  const { documents, index, Plotting } = window.Bokeh;
  const plot = Plotting.figure({
    sizing_mode: "stretch_both",
    tools: [],
    toolbar_location: null,
    context_menu: null,
    outline_line_color: null,
    background_fill_color: null,
    border_fill_color: null,
    ...options,
  });
  // Bokeh keeps every figure that it has shown, and a map's holds patients' coordinates.
  function dispose() {
    documents.splice(documents.indexOf(plot.document), 1)[0].clear();
    for (const view of index.roots) if (element.contains(view.el)) view.remove();
  }
  // Bokeh measures the element, so it waits until that is in the page.
  const observer = new ResizeObserver(async () => {
    if (!element.isConnected) return;
    observer.disconnect();
    await Plotting.show(plot, element).catch((error) => fill(element, failure(error)));
    if (signal.aborted) dispose();
    else signal.addEventListener("abort", dispose);
  });
  observer.observe(element);
  return plot;
}

function runScript(name) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error("The chart library could not be loaded."));
    const script = h("script", { onload, onerror });
    script.src = policy?.createScriptURL(name) ?? `/console/static/libraries/${name}`;
    document.head.append(script);
  });
}
