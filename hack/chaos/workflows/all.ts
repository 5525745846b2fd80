import type { Workflow } from '../types.ts';
import { create, createFromLibrary } from './create.ts';
import { deleteWithVolume } from './delete.ts';

export const WORKFLOWS: readonly Workflow[] = [create, createFromLibrary, deleteWithVolume];
