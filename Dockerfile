FROM node:24-bookworm-slim AS build
WORKDIR /opt/querydoc
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
ENV NODE_ENV=production HOST=0.0.0.0 QUERYDOC_HOME=/var/lib/querydoc
WORKDIR /opt/querydoc
COPY --from=build /opt/querydoc/node_modules node_modules
COPY --from=build /opt/querydoc/dist dist
COPY package.json ./
COPY assets assets
RUN install -d -o node -g node /var/lib/querydoc
USER node
EXPOSE 3000
HEALTHCHECK --interval=15s --start-period=20s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.QUERYDOC_WORKER_PORT || process.env.PORT || 3000}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["app"]
