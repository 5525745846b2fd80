import { VSphereError } from './errors.ts';
import { closest } from './inventory/near-matches.ts';
import type { Reader } from './inventory/view.ts';
import type { RestClient } from './rest.ts';
import { type Audience, SlowBatch } from './slow-batch.ts';
import type { Ref } from './soap/schema.ts';
import * as api from './tagging/api.ts';
import { Details } from './tagging/details.ts';

export type Category = api.Category;

export interface TagName {
  category: string;
  name: string;
}

export type Tag = api.BareTag & TagName;

/**
 * The tags of one vCenter. It has no look-up by name, so all categories are read, and then the tags of just
 * those that somebody names. Reads throw NotCached until their data is here; changes end with it up to date.
 */
export class Tags {
  readonly #rest: RestClient;
  readonly #categories: SlowBatch<'all', Category[]>;
  readonly #byCategory: SlowBatch<string, api.BareTag[]>;
  readonly #byObject: SlowBatch<Ref, Tag[]>;
  readonly #objects: SlowBatch<string, Ref[]>;

  constructor(rest: RestClient, audience: Audience) {
    const categories = new Details((id) => api.getCategory(rest, id));
    const tags = new Details((id) => api.getTag(rest, id));
    this.#rest = rest;
    this.#categories = new SlowBatch(audience, {
      name: 'categories',
      load: () => Promise.resolve(async () => categories.of(await api.listCategories(rest))),
    });
    this.#byCategory = new SlowBatch(audience, {
      name: 'tags',
      load: () => Promise.resolve(async (id) => tags.of(await api.listTags(rest, id))),
    });
    this.#byObject = new SlowBatch(audience, {
      name: 'attached',
      async load(objects) {
        const attached = await api.listAttachedTags(rest, objects);
        const bare = await tags.of([...attached.values()].flat());
        const named = (await categories.of(bare.map(({ categoryId }) => categoryId))).flatMap(
          ({ id, name }) =>
            bare.filter(({ categoryId }) => categoryId === id).map((tag) => ({ ...tag, category: name })),
        );
        return ({ value }) => named.filter(({ id }) => attached.get(value)?.includes(id));
      },
    });
    this.#objects = new SlowBatch(audience, {
      name: 'tagged',
      async load(tagIds) {
        const objects = await api.listAttachedObjects(rest, tagIds);
        return (id) => objects.get(id) ?? [];
      },
    });
  }

  categories(reader: Reader): Category[] {
    return this.#categories.read(reader, 'all').value;
  }

  category(reader: Reader, name: string): Category | undefined {
    return this.categories(reader).find((category) => category.name === name);
  }

  tagsIn(reader: Reader, category: string): Tag[] {
    const id = this.category(reader, category)?.id;
    return id ? this.#byCategory.read(reader, id).value.map((tag) => ({ ...tag, category })) : [];
  }

  find(reader: Reader, { category, name }: TagName): Tag | undefined {
    return this.tagsIn(reader, category).find((tag) => tag.name === name);
  }

  /** Says what is wrong with `field` if there is no such tag, and keeps looking for it. */
  require(reader: Reader, wanted: TagName, field: string): Tag {
    const found = this.find(reader, wanted);
    if (found) return found;
    this.doubt(reader, wanted);
    const [category, name] = [JSON.stringify(wanted.category), JSON.stringify(wanted.name)];
    const fix = `correct ${field}, or create it`;
    if (!this.category(reader, wanted.category)) {
      const hint = closest(
        wanted.category,
        this.categories(reader).map((other) => other.name),
      );
      throw new VSphereError('TagCategoryNotFound', `no tag category ${category}: ${fix}. ${hint}`);
    }
    const hint = closest(
      wanted.name,
      this.tagsIn(reader, wanted.category).map((other) => other.name),
    );
    throw new VSphereError('TagNotFound', `no tag ${name} in category ${category}: ${fix}. ${hint}`);
  }

  /** By the objects' ids. */
  attachedTo(reader: Reader, objects: readonly Ref[]): Map<string, Tag[]> {
    for (const object of objects) this.#byObject.want(reader, object);
    return new Map(objects.map((object) => [object.value, this.#byObject.read(reader, object).value]));
  }

  objectsWith(reader: Reader, tagId: string): Ref[] {
    return this.#objects.read(reader, tagId).value;
  }

  /** For a reader that waits for a tag to exist, for an object's tags to change, or for a tag's objects to. */
  doubt(reader: Reader, subject: TagName | { object: Ref } | { tagId: string }): void {
    if ('object' in subject) return this.#byObject.doubt(reader, subject.object);
    if ('tagId' in subject) return this.#objects.doubt(reader, subject.tagId);
    const category = this.category(reader, subject.category);
    if (category) this.#byCategory.doubt(reader, category.id, subject.name);
    // Also if it is there: it may have been made anew, with another id.
    this.#categories.doubt(reader, 'all', subject.category);
  }

  /** Fresh from vCenter. */
  async readObjectsWith(tagId: string): Promise<Ref[]> {
    return (await api.listAttachedObjects(this.#rest, [tagId])).get(tagId) ?? [];
  }

  /** Fresh from vCenter. */
  readTagIdsIn(categoryId: string): Promise<string[]> {
    return api.listTags(this.#rest, categoryId);
  }

  createCategory(spec: Omit<Category, 'id'>): Promise<string> {
    return this.#categories.after(api.createCategory(this.#rest, spec));
  }

  createTag(spec: Omit<api.BareTag, 'id'>): Promise<string> {
    return this.#byCategory.after(api.createTag(this.#rest, spec), (id) => id === spec.categoryId);
  }

  /** Takes the category's tags with it. */
  deleteCategory(id: string): Promise<void> {
    return this.#objects.after(
      this.#byObject.after(this.#categories.after(api.deleteCategory(this.#rest, id))),
    );
  }

  deleteTag(id: string): Promise<void> {
    return this.#objects.after(this.#byObject.after(this.#byCategory.after(api.deleteTag(this.#rest, id))));
  }

  attach(object: Ref, tagIds: readonly string[]): Promise<void> {
    return this.#associate(api.attachTags(this.#rest, object, tagIds), object, tagIds);
  }

  detach(object: Ref, tagId: string): Promise<void> {
    return this.#associate(api.detachTag(this.#rest, object, tagId), object, [tagId]);
  }

  #associate(change: Promise<void>, object: Ref, tagIds: readonly string[]): Promise<void> {
    const seen = this.#byObject.after(change, ({ value }) => value === object.value);
    return this.#objects.after(seen, (id) => tagIds.includes(id));
  }
}
