// Finds the zone of a machine that was built without one, from the host that runs it.

export interface ZoneHosts {
  name: string;
  /** Any kind of name or id will do, as long as no two vCenters share one. */
  hosts: readonly string[];
  cordoned?: boolean;
}

/**
 * Of the zones that have the host, the one with the fewest hosts wins. A host cannot tell apart zones of one size,
 * which may differ only in their pool or datastore, so they give no match unless all of them are cordoned.
 */
export function zoneOfHost<Z extends ZoneHosts>(host: string, zones: readonly Z[]): Z | undefined {
  const around = zones.filter(({ hosts }) => hosts.includes(host));
  const fewest = Math.min(...around.map(({ hosts }) => hosts.length));
  const tied = around.filter(({ hosts }) => hosts.length === fewest);
  if (tied.length > 1 && !tied.every(({ cordoned }) => cordoned)) return undefined;
  return tied.toSorted((a, b) => (a.name < b.name ? -1 : 1))[0];
}
