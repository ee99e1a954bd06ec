package survey

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/filelock"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// maxLine is above the largest result that the caps on headers and robots.txt allow.
const maxLine = 32 << 20

// Contents says what a results file held.
type Contents struct {
	Vantage string
	Notices []string
	sites   map[string]bool
	// end is the offset after the last line that is to be kept.
	end         int64
	endsMidLine bool
}

var errCutOff = errtext.New("it was cut off")

// scan hands each site's first result to visit. It passes over a line that was cut off.
func scan(file *os.File, visit func(*Result)) (Contents, error) {
	c := Contents{sites: map[string]bool{}}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, _, err := bufio.ScanLines(data, atEOF)
		if n == 0 {
			return 0, nil, err
		}
		return n, data[:n], err
	})
	for number := 1; lines.Scan(); number++ {
		isEnded := bytes.HasSuffix(lines.Bytes(), []byte("\n"))
		switch result, err := parseLine(lines.Bytes()); {
		case errors.Is(err, errCutOff):
			c.Notices = append(c.Notices,
				message.Sprintf("In %s, line %v was cut off, and is left out.", file.Name(), message.Code(number)))
			if !isEnded {
				continue
			}
		case err != nil:
			return c, errtext.Errorf("%s: line %v %w", file.Name(), message.Code(number), err)
		case result == nil:
		case len(c.sites) > 0 && result.Vantage != c.Vantage:
			return c, errtext.Errorf("%s: line %v is from %q, and those before it from %q; keep each vantage in a file of its own",
				file.Name(), message.Code(number), result.Vantage, c.Vantage)
		case !c.sites[result.Site]:
			c.Vantage = result.Vantage
			c.sites[result.Site] = true
			visit(result)
		}
		c.end += int64(len(lines.Bytes()))
		c.endsMidLine = !isEnded
	}
	if err := lines.Err(); err != nil {
		return c, errtext.Errorf("%s is no readable results file: %w", file.Name(), err)
	}
	return c, nil
}

// parseLine returns nil for a blank line. A power cut can leave zero bytes at the end of a file.
func parseLine(line []byte) (*Result, error) {
	line = bytes.Trim(line, "\ufeff \t\r\n\x00")
	if len(line) == 0 {
		return nil, nil
	}
	var r Result
	decoder := json.NewDecoder(bytes.NewReader(line))
	switch err := decoder.Decode(&r); {
	case errors.Is(err, io.ErrUnexpectedEOF) && line[0] == '{':
		return nil, errCutOff
	case r.Version > formatVersion:
		return nil, errtext.Errorf("is in format version %d, which needs a newer crawlbrake", r.Version)
	case err != nil || decoder.More() || !r.isComplete():
		return nil, errtext.New(`is no result of "crawlbrake survey run"`)
	}
	return &r, nil
}

func (r *Result) isComplete() bool {
	return r.Version >= 1 && r.Site != "" && len(r.Browser) > 0 && len(r.Googlebot) > 0 && len(r.Robots) > 0
}

// read scans a file that must hold a result.
func read(path string, visit func(*Result)) (Contents, error) {
	file, err := os.Open(path)
	if err != nil {
		return Contents{}, err
	}
	defer file.Close()
	c, err := scan(file, visit)
	if err == nil && len(c.sites) == 0 {
		err = errtext.Errorf("%s holds no result", path)
	}
	return c, err
}

// A File is a results file that is open for more results.
type File struct {
	Contents
	file *os.File
}

// Resume opens or makes a results file, and drops a last line that was cut off.
// It changes nothing in a file that holds anything but this vantage's results, or that another run has open.
func Resume(path, vantage string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errtext.Errorf("%s is no ordinary file", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	// The lock comes first: a line that another run is writing would look cut off.
	locked := filelock.Try(file)
	if !locked {
		return nil, errors.Join(errtext.Errorf("Another survey run is writing to %s. Wait until it ends, or use another --out file.",
			path), file.Close())
	}
	c, err := scan(file, func(*Result) {})
	if err == nil && len(c.sites) > 0 && c.Vantage != vantage {
		err = errtext.Errorf("%s holds results from %q, not %q; keep each vantage in a file of its own", path, c.Vantage, vantage)
	}
	if err == nil {
		err = os.Truncate(path, c.end)
	}
	if err == nil && c.endsMidLine {
		_, err = file.WriteString("\n")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	c.Vantage = vantage
	return &File{c, file}, nil
}

// Missing returns the sites of which the file had no result when it was opened.
func (f *File) Missing(sites []string) (missing []string) {
	for _, site := range sites {
		if !f.sites[site] {
			missing = append(missing, site)
		}
	}
	return missing
}

// Add writes a result in one piece. It is safe for concurrent use.
func (f *File) Add(r *Result) error {
	r.Version, r.Vantage = formatVersion, f.Vantage
	return json.NewEncoder(f.file).Encode(r)
}

// Close puts the results on the disk.
func (f *File) Close() error { return errors.Join(f.file.Sync(), f.file.Close()) }
