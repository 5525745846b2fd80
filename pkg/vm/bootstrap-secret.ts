import { bootstrapSettings } from './bootstrap-data.ts';

/** The guestinfo keys for a bootstrap Secret, from its `data` as the API server gives it. */
export function settingsOfSecret(
  name: string,
  data: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const [value, format] = [data['value'], data['format']].map((encoded) =>
    encoded ? Buffer.from(encoded, 'base64') : undefined,
  );
  return bootstrapSettings(name, value, format?.toString());
}
