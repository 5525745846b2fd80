export interface Finding {
  readonly check:
    'duplicate' | 'orphan' | 'lost' | 'foreign' | 'volume' | 'address' | 'finalizer' | 'session' | 'secret';
  readonly message: string;
}
