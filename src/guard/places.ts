/** Paths under the home folder, for the boundary. Those that `cw scan` knows are added to `CREDENTIALS`. */

const list = (text: string): string[] => text.trim().split(/\s*\n\s*|(?<!Application) /);

export const CREDENTIALS = list(`
  .cmdwarden .ssh .gnupg .password-store .pki .Xauthority .ICEauthority .env
  .local/share/keyrings .local/share/kwalletd .gnome2/keyrings Library/Keychains
  .config/gcloud .config/op .config/1Password .config/Bitwarden .config/sops .config/hub .config/glab-cli
  .config/github-copilot .config/doctl .config/rclone .config/stripe .config/netlify .config/containers/auth.json
  .config/.wrangler .config/pypoetry/auth.toml .config/composer/auth.json .local/share/com.vercel.cli
  .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
  .pulumi/credentials.json .huggingface .fly .oci .pypirc .vault-token .pgpass .my.cnf .s3cfg .boto .databrickscfg
  .mozilla .thunderbird .config/mozilla .config/google-chrome .config/chromium .config/BraveSoftware
  .config/microsoft-edge snap/firefox snap/chromium .var/app Library/Cookies
  Library/Application Support/Google Library/Application Support/Firefox
  .bash_history .zsh_history .local/share/fish/fish_history .psql_history .mysql_history
`);

/** What ssh and git need from `~/.ssh` to use a key that they cannot read. */
export const PUBLIC_SSH_FILE = /^(config(\.d)?|known_hosts.*|allowed_signers|.+\.pub)$/;

/** Files in which a tool keeps settings beside its login, and without which it does not start. */
export const SETTINGS_FILE = /^(hosts\.yml|config|config\.json|\.npmrc)$/;

/** They matter here when one holds a credential, or is a link into a folder that may be written. */
export const STARTUP_FILES = list(`
  .profile .bash_profile .bash_login .bash_logout .bashrc .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout
  .config/fish .config/fish/config.fish .gitconfig .config/git .config/git/config .tmux.conf .xprofile .ssh/config
  .config/autostart .config/environment.d .config/systemd .local/bin bin Library/LaunchAgents
`);

/** Where package managers and compilers keep what they fetch and build. */
export const CACHES = list(`
  .cache .npm .cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache
  go/pkg .m2/repository .gradle/caches .gradle/daemon .gradle/native .gradle/wrapper .nuget/packages
  .local/share/pnpm/store .yarn/berry .bun/install/cache Library/Caches
`);
