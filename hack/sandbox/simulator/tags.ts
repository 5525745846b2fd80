import type { ControlCall } from './control.ts';

export interface CategoryOptions {
  /** MULTIPLE by default. */
  readonly cardinality?: 'SINGLE' | 'MULTIPLE';
  /** The types of object that its tags fit, such as HostSystem; all by default. */
  readonly types?: readonly string[];
}

export interface SimulatedTag {
  readonly id: string;
  readonly name: string;
  readonly description: string;
  /** The names of the objects that carry it. */
  readonly on: readonly string[];
}

export interface SimulatedCategory extends Required<CategoryOptions> {
  readonly id: string;
  readonly name: string;
  readonly description: string;
  readonly tags: readonly SimulatedTag[];
}

/** The create calls return an id, and `tag` is one. */
export interface TagCalls {
  createCategory(name: string, options?: CategoryOptions): Promise<string>;
  /** Makes the category of this name if it is missing, and attaches the tag to the entities of `on`. */
  createTag(
    name: string,
    options?: { readonly category?: string; readonly on?: readonly string[] },
  ): Promise<string>;
  attachTag(tag: string, entity: string): Promise<void>;
  detachTag(tag: string, entity: string): Promise<void>;
  deleteTag(tag: string): Promise<void>;
  tagCategories(): Promise<SimulatedCategory[]>;
}

export function tagCalls(call: ControlCall): TagCalls {
  return {
    createCategory: (name, options) => call('createCategory', { name, ...options }),
    createTag: (name, options) => call('createTag', { name, ...options }),
    attachTag: (tag, entity) => call('attachTag', { tag, entity }),
    detachTag: (tag, entity) => call('detachTag', { tag, entity }),
    deleteTag: (tag) => call('deleteTag', { tag }),
    tagCategories: () => call('tagCategories'),
  };
}
