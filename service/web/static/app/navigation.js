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

let moves = 0;
addEventListener("hashchange", ({ oldURL, newURL }) => (moves += oldURL !== newURL));

/** A `go` for the end of slow work, which does nothing if the user has since left this page. */
export function goUnlessLeft() {
  const [here, before] = [location.hash, moves];
  return (address) => location.hash === here && moves === before && go(address);
}

export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));
