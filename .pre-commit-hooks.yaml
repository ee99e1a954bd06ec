- id: crawlbrake
  name: crawlbrake
  description: Check what a web server's config tells search crawlers. Name the configs in args.
  language: golang
  entry: crawlbrake check
  args: [.]
  files: nginx|traefik|compose|Caddyfile|htaccess|\.conf|\.cfg|robots\.txt$
  # A changed file alone lacks the zones and the settings that it inherits.
  pass_filenames: false
