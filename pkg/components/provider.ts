import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, stringify } from 'yaml';

/** Renders infrastructure-components.yaml, with clusterctl's ${VARIABLES} still in it. */
export function renderComponents(image?: string): string {
  const text = renderBase('default');
  if (image === undefined) return text;
  return text.replaceAll(/(?<= image: )localhost\/capv-ts:\S+/g, () => stringify(image).trimEnd());
}

/** Renders the alerts, and what the Prometheus Operator needs to scrape the manager. */
export function renderMonitoring(): string {
  return renderBase('prometheus');
}

function renderBase(name: string): string {
  // The files are joined as text, because parsing would lose the block scalars that keep a password intact.
  return filesOf(join(configDirectory(), name))
    .map((file) => readFileSync(file, 'utf8'))
    .join('---\n');
}

/** Fills in the two forms of clusterctl's variables that our components use: ${NAME} and ${NAME:=default}. */
export function substitute(text: string, variables: Record<string, string>): string {
  return text.replaceAll(/\$\{(\w+)(?::=([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    const value = variables[name] ?? fallback;
    if (value === undefined) throw new Error(`the components need the variable ${name}`);
    return value;
  });
}

function filesOf(base: string): string[] {
  const { resources } = parse(readFileSync(join(base, 'kustomization.yaml'), 'utf8')) as {
    resources: string[];
  };
  return resources.flatMap((entry) =>
    entry.endsWith('.yaml') ? join(base, entry) : filesOf(join(base, entry)),
  );
}

// This file runs from pkg/components or, once built, from dist/pkg/components.
export function configDirectory(): string {
  const fromSource = new URL('../../config', import.meta.url);
  return fileURLToPath(existsSync(fromSource) ? fromSource : new URL('../../../config', import.meta.url));
}
