// The .mf file of an OVA: a checksum for each of its files.

export interface Checksum {
  file: string;
  /** As node:crypto names it. */
  algorithm: string;
  /** In lower-case hex. */
  digest: string;
}

/** Throws a plain Error, whose message goes on from the name of the OVA. */
export function parseManifest(text: string): Checksum[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '') return [];
    // OpenSSL 3 writes SHA2-256.
    const [, bits, file, digest] =
      /^SHA(?:2-)?(1|256|512) ?\((.+)\) ?= ?([\da-f]+)$/i.exec(line.trim()) ?? [];
    if (!file || !digest)
      throw new Error(`has a manifest whose line ${index + 1} is not SHA256(FILE)= DIGEST`);
    return { file, algorithm: `sha${bits}`, digest: digest.toLowerCase() };
  });
}
