// The address holds the whole state of a view, after the "#", so any view can be shared.

export function link(page, state = {}) {
  const given = Object.entries(state).filter(([, value]) => (value ?? "") !== "");
  const query = String(new URLSearchParams(given)).replaceAll("%40", "@");
  return `#/${page}${query && `?${query}`}`;
}

export function currentLink() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { page, state: Object.fromEntries(new URLSearchParams(query)) };
}

/** Push a state to the history without redrawing the page. */
export function remember(page, state) {
  const address = link(page, state);
  if (address !== location.hash) history.pushState(null, "", address);
}

/** Return a function that completes the present address, unless the user has left it by then. */
export function addressKeeper() {
  const asked = location.hash;
  return (page, state) => location.hash === asked && history.replaceState(null, "", link(page, state));
}
