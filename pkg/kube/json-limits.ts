export interface JsonLimits {
  maxDepth: number;
  maxValues: number;
}

const [quote, backslash, comma, openList, closeList, openMap, closeMap] = Buffer.from('"\\,[]{}');

/** Which limit JSON exceeds, if any. It is asked before parsing, which would spend the memory and the stack. */
export function exceededLimit(json: Uint8Array, limits: JsonLimits): keyof JsonLimits | undefined {
  let depth = 0;
  let values = 0;
  let isInString = false;
  for (let index = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === quote) isInString = !isInString;
    else if (isInString) index += byte === backslash ? 1 : 0;
    else if (byte === closeList || byte === closeMap) depth--;
    else if (byte === comma || byte === openList || byte === openMap) {
      if (byte !== comma && ++depth > limits.maxDepth) return 'maxDepth';
      if (++values > limits.maxValues) return 'maxValues';
    }
  }
  return undefined;
}
