import { InvalidArgumentError } from 'commander';
import { imageFault } from '../../pkg/components/image.ts';

/** Parses a flag that names the manager's image. */
export function managerImage(text: string): string {
  const fault = imageFault(text);
  if (!fault) return text;
  throw new InvalidArgumentError(
    `The image ${fault}. Its form is HOST[:PORT]/PATH[:TAG][@sha256:DIGEST], as in registry.example.com/capv-ts:v2.1.0.`,
  );
}
