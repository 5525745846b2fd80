export interface FieldError {
  /** Path from the object's root, such as spec.network.devices[0].gateway4. */
  field: string;
  /** What is wrong, and the fix. */
  message: string;
}
