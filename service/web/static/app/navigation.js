// Addresses are `#/step/step?query`, so that nothing in them reaches a server's log.

export function whereNow() {
  const [steps, query] = location.hash.replace(/^#\/?/, "").split("?");
  return {
    steps: steps.split("/").filter(Boolean).map(decodeURIComponent),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

export function go(address) {
  if (location.hash === address) refresh();
  else location.hash = address;
}

export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));
