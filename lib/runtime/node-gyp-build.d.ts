declare module 'node-gyp-build' {
  export function path(packageFolder: string): string;
}
