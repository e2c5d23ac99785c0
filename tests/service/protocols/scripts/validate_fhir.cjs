// For each resource on standard input, the errors that each of two validators finds.
const fs = require("node:fs");
const { indexStructureDefinitionBundle, validateResource } = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { Fhir } = require("fhir");

for (const name of ["types", "resources"]) {
  indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
}
const fhir = new Fhir();
const isError = (issue) => ["error", "fatal"].includes(issue.severity);

function medplumErrors(resource) {
  try {
    return validateResource(resource).filter(isError);
  } catch (error) {
    return error.outcome.issue.filter(isError);
  }
}

const findings = JSON.parse(fs.readFileSync(0, "utf8")).map((resource) => ({
  medplum: medplumErrors(resource),
  fhir: fhir.validate(resource, { errorOnUnexpected: true }).messages.filter(isError),
}));
console.log(JSON.stringify(findings));
