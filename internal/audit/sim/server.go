package sim

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Server says how the configs of one kind of server are found and read. nginx takes the files that no Server claims.
type Server struct {
	Kind webserver.Kind
	// UsualPlaces are where its main file is looked for.
	UsualPlaces []string
	// Claims reports whether a file's name or text shows it to be this server's. It must be false for every other server's files.
	// The name has no template's suffix, and the text may be cut short.
	Claims func(name string, f *source.File) bool
	// Load takes all the files that the user named, or that it claimed in a folder, since they may belong together.
	// It returns one Model for each config among them. The user is told of each file that is in no Config's Files.
	Load func(r *source.Reader, paths []string) ([]Model, error)
}
