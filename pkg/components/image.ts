// clusterctl and cluster-api-operator refuse components whose image is not named in full.

const label = String.raw`[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?`;
const registryPattern = new RegExp(String.raw`^(?:${label}(?:\.${label})*|\[[a-fA-F\d:]+\])(?::\d+)?$`);
const pathPartPattern = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;

/** Says what is wrong with a reference to the manager's image, if anything is. */
export function imageFault(reference: string): string | undefined {
  const [, registry = '', path = '', tag, digest] =
    /^([^/]*)\/([^:@]*)(?::([^@]*))?(?:@(.*))?$/s.exec(reference) ?? [];
  if (reference.includes('://')) return 'must not start with a scheme';
  // Any other first word would be read as an account on Docker Hub.
  if (!registryPattern.test(registry) || !/[.:]|^localhost$/.test(registry))
    return "must start with a registry's host";
  if (path.length > 255 || !path.split('/').every((part) => pathPartPattern.test(part)))
    return 'must have a path of up to 255 lower-case letters and digits, joined by "/", ".", "_" or "-"';
  if (registry === 'index.docker.io' || (registry === 'docker.io' && !path.includes('/')))
    return 'must have the form docker.io/ACCOUNT/NAME on Docker Hub';
  // A node pulls a name only once, so without either an upgrade would keep the old image.
  if (tag === undefined && digest === undefined) return 'must have a tag or a digest';
  if (tag !== undefined && !/^\w[\w.-]{0,127}$/.test(tag))
    return 'must have a tag of up to 128 letters, digits, "_", "." and "-", with neither of the last two first';
  if (digest !== undefined && !/^(?:sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/.test(digest))
    return 'must have a whole SHA-256 or SHA-512 digest, in lower case';
  return undefined;
}
