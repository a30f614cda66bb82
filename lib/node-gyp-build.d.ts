declare module 'node-gyp-build' {
  function load(packageFolder: string): import('./addon').Addon;
  export = load;
}
