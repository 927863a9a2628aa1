// The view and the upstream stand in the address, so that Back works and a link can be passed on. Keys never do.

export const addressed = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

export const linkTo = (parameters) =>
  `#${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null))}`;
