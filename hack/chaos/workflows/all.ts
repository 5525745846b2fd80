import type { Workflow } from '../types.ts';
import { create, createFromLibrary } from './create.ts';
import { deleteWithVolume } from './delete.ts';
import { rebalance } from './rebalance.ts';
import { roll } from './roll.ts';
import { computePolicy, ruleThenModule } from './rules.ts';

export const WORKFLOWS: readonly Workflow[] = [
  create,
  createFromLibrary,
  deleteWithVolume,
  roll,
  ruleThenModule,
  computePolicy,
  rebalance,
];
