# `npm run image` builds the same without Docker. A test keeps the two alike.
FROM node:24.16.0-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts
# Whatever the checkout's umask, any user may read, and only root may write.
RUN chmod -R go=rX .

FROM node:24.16.0-slim
WORKDIR /app
ENV NODE_ENV=production
COPY --from=build /app/LICENSE LICENSE
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/config config
COPY --from=build /app/dist dist
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/cmd/main.js"]
CMD ["manager"]
