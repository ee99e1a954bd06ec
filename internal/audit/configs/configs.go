// Package configs finds out which server a file or a folder is for, and has that server's package read it.
package configs

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/apache"
	"github.com/crawlbrake/crawlbrake/internal/audit/caddy"
	"github.com/crawlbrake/crawlbrake/internal/audit/haproxy"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/audit/traefik"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// servers lists all but nginx. Apache is last, since its stray files are left out only beside other configs.
var servers = []*sim.Server{caddy.Server, haproxy.Server, traefik.Server, apache.Server}

// ServerIDs returns the values of --server.
func ServerIDs() []string {
	ids := []string{idOf(webserver.Nginx)}
	for _, server := range servers {
		ids = append(ids, idOf(server.Kind))
	}
	return ids
}

func idOf(kind webserver.Kind) string { return strings.ToLower(kind.String()) }

// Options say how to read.
type Options struct {
	source.Options
	// Server is one of ServerIDs, or "" to tell it from the files.
	Server string
}

func (o Options) includes(kind webserver.Kind) bool { return o.Server == "" || o.Server == idOf(kind) }

// A Set gathers what the user named. The files of one server are read together, once all are known.
type Set struct {
	options Options
	reader  *source.Reader
	nginx   []*model.Config
	claimed []claim
	unread  []rules.Unknown
	notices []string
}

// A claim is a file of a server other than nginx.
type claim struct {
	server  *sim.Server
	path    string
	isNamed bool // the user named the file, and not its folder
}

// New returns an empty Set.
func New(options Options) *Set {
	return &Set{options: options, reader: source.NewReader(options.Options)}
}

// Add takes in a file or a folder.
func (s *Set) Add(path string) error {
	files := s.options.Files()
	load := func(options conf.Options) (*conf.Config, error) { return conf.Load(path, options) }
	info, err := files.Stat(path)
	switch {
	case err != nil: // nginx's loader words the error
		return s.addNginx(load, nil)
	case info.IsDir():
		return s.addFolder(path, load)
	case !info.Mode().IsRegular():
		pipe, err := files.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = pipe.Close() }()
		return s.AddStream(path, pipe)
	case info.Size() > source.MaxBytes:
		return errtext.Errorf("cannot read %s: %w", path, source.ErrTooLarge)
	}
	text, err := source.ReadStart(files, path, maxSniffed)
	if err != nil {
		return s.addNginx(load, nil)
	}
	return s.addFile(source.NewFile(path, text), load)
}

// AddStream takes in a text that is not on a disk, such as standard input.
func (s *Set) AddStream(name string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, source.MaxBytes+1))
	if len(data) > source.MaxBytes {
		err = source.ErrTooLarge
	}
	if err != nil {
		return errtext.Errorf("cannot read %s: %w", name, err)
	}
	return s.addFile(s.reader.Add(name, string(data)), func(options conf.Options) (*conf.Config, error) {
		return conf.Read(name, bytes.NewReader(data), options)
	})
}

type nginxLoader func(conf.Options) (*conf.Config, error)

func (s *Set) addFile(f *source.File, load nginxLoader) error {
	server := s.claimant(f)
	if i := slices.IndexFunc(servers, func(server *sim.Server) bool { return idOf(server.Kind) == s.options.Server }); i >= 0 {
		server = servers[i]
	}
	if server == nil {
		return refuseUnmodelled(f, s.addNginx(load, nil))
	}
	s.claimed = append(s.claimed, claim{server, f.Path, true})
	if s.options.Server == "" && conf.HoldsBundle(f.Path, f.Text) { // a Compose file can hold both
		return s.addNginx(load, nil)
	}
	return nil
}

// claimant returns nil for a file that is left to nginx.
func (s *Set) claimant(f *source.File) *sim.Server {
	name := source.WithoutTemplateSuffix(filepath.Base(f.Path))
	if conf.IsDump(f.Text) {
		return nil
	}
	for _, server := range servers {
		if s.options.includes(server.Kind) && server.Claims(name, f) {
			return server
		}
	}
	return nil
}

func (s *Set) addNginx(load nginxLoader, skip func(path string) bool) error {
	o := s.options
	read, err := load(conf.Options{FileSystem: o.FileSystem, Mappings: o.Mappings, Vars: o.Vars, Partial: o.Partial, Skip: skip})
	if err == nil {
		s.nginx = append(s.nginx, model.Compile(read))
	}
	return err
}

// Nginx returns the nginx config, for a command that works on no other. The notices name the files of other servers.
func (s *Set) Nginx() (config *model.Config, notices []string, err error) {
	for _, server := range servers {
		if paths := s.pathsOf(server); len(paths) > 0 {
			notices = append(notices, message.Sprintf(`This command works only on nginx, and leaves alone the config of %s in %s. `+
				`Run "crawlbrake check --verbose" on that config: its remedies have the lines to paste.`, server.Kind.String(),
				message.ShortList(paths)))
		}
	}
	if len(s.nginx) == 0 {
		return nil, nil, errors.New(message.Join(notices...))
	}
	return s.nginx[0], notices, nil
}

func (s *Set) pathsOf(server *sim.Server) (paths []string) {
	for _, c := range s.claimed {
		if c.server == server && !slices.Contains(paths, c.path) {
			paths = append(paths, c.path)
		}
	}
	return paths
}
