import { type KubeObject, keyOf } from './objects.ts';

/** What it throws is shown to the client. */
export type Converter = (object: KubeObject, apiVersion: string) => KubeObject;

export interface ConversionRequest {
  uid: string;
  desiredAPIVersion: string;
  objects: KubeObject[];
}

export interface ConversionResponse {
  result: { status: 'Success' } | { status: 'Failure'; message: string };
  convertedObjects?: KubeObject[];
}

/** All of the objects or none, as the API server requires. */
export function convertAll(
  { objects, desiredAPIVersion }: ConversionRequest,
  convert: Converter,
): ConversionResponse {
  const convertedObjects: KubeObject[] = [];
  for (const object of objects) {
    // A fragment of a server-side apply may have no metadata.
    const whole = { ...object, metadata: { ...object.metadata } };
    try {
      convertedObjects.push(convert(whole, desiredAPIVersion));
    } catch (error) {
      const message = `cannot convert ${whole.kind} "${keyOf(whole)}" to ${desiredAPIVersion}: ${(error as Error).message}`;
      return { result: { status: 'Failure', message } };
    }
  }
  return { result: { status: 'Success' }, convertedObjects };
}
