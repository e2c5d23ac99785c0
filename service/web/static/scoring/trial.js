// A silent trial: a recorded model with a shadow and no live version, whose scores nobody sees.

export const SILENT =
  "Patients are scored and recorded, and no score is shown, so that the model can be judged fairly. Triage as usual.";

/** Whether `version` is a shadow with nothing live. Its schema says whether it is also recorded. */
export function standsAlone(version, versions) {
  const isLive = ({ name, aliases }) => name === version.name && aliases.includes("live");
  return version.aliases.includes("shadow") && !versions.some(isLive);
}
