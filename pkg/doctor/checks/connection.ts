import { type Check, fieldIn, findingOf } from './check.ts';

/** Checks identity, reachability, trust and login, in the order in which the manager does. */
export const connectionCheck: Check = {
  name: 'connection',
  run: ({ logins }) =>
    logins.map(({ object, failure }) => {
      if (!failure) return [];
      const finding = findingOf('failure', object, failure);
      // The rest of the message is about the manager's retries.
      const [rejection, retries] = failure.message.split('. Corrected');
      if (failure.reason !== 'InvalidCredentials' || !retries)
        return [{ ...finding, field: fieldIn(object, finding.field) }];
      return [{ ...finding, message: `${rejection}: correct the credentials. It was tried once` }];
    }),
};
