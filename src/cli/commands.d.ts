/** Made by the build from the files in `src/commands/`. */
declare module 'cw:commands' {
  export const COMMANDS: Record<string, typeof import('@oclif/core').Command>;
}
