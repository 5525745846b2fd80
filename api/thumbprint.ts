/** A SHA-1 or SHA-256 fingerprint in hex of either case, with a colon between all bytes or none. */
export function isThumbprint(text: string): boolean {
  return /^[0-9a-f]{2}(:?)(?:[0-9a-f]{2}\1){18}(?:(?:[0-9a-f]{2}\1){12})?[0-9a-f]{2}$/i.test(text);
}
