// The API reference: Swagger UI over the service's own OpenAPI document.

import { prose } from "../ui/content.js";

// Swagger UI's own Markdown writes HTML strings, which the page's policy forbids.
const plainDescriptions = ({ React: { createElement } }) => ({
  wrapComponents: {
    Markdown:
      () =>
      ({ source }) =>
        createElement("p", { className: "markdown" }, ...prose(source ?? "", createElement)),
  },
});

window.SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "main",
  plugins: [plainDescriptions],
  defaultModelsExpandDepth: -1, // Each route shows its own schemas.
  defaultModelRendering: "model",
  showExtensions: true, // `x-role` is the role that a route needs.
  validatorUrl: null, // By default it sends the document's address to another host.
});
