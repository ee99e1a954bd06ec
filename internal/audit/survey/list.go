package survey

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

const maxSites = 1_000_000

// A List holds each site once, as a scheme and a host: https://example.com.
type List struct {
	Sites   []string
	Notices []string // on the lines that were left out
}

// firstCell suits any separator, and passes over a comment at the end of the line.
var firstCell = regexp.MustCompile(`^(?:"\s*([^"]*?)\s*"|([^,;\s#]*))`)

// ReadList reads domains or URLs, one a line or in the first column of a CSV file.
func ReadList(r io.Reader) (list List, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Split(scanLines)
	seen := map[string]bool{}
	var number, withPath int
	for lines.Scan() {
		number++
		cell := firstCell.FindStringSubmatch(strings.TrimSpace(lines.Text()))
		text := cell[1] + cell[2]
		if text == "" || text[0] == '#' {
			continue
		}
		site, hasPath, err := parseSite(text)
		if err != nil {
			list.Notices = append(list.Notices, leftOutNotice(number, text, err))
			continue
		}
		if hasPath {
			withPath++
		}
		if !seen[site] {
			seen[site] = true
			list.Sites = append(list.Sites, site)
		}
		if len(list.Sites)+len(list.Notices) > maxSites {
			return List{}, errtext.Errorf("it has more than %d sites; split it", maxSites)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return List{}, errtext.Errorf("line %v is longer than 64 KiB; give one site on each line", message.Code(number+1))
	case err != nil:
		return List{}, err
	case len(list.Sites) == 0:
		return list, errtext.New("it names no site; give a domain or URL on each line, or in the first column")
	}
	if withPath > 0 {
		list.Notices = append(list.Notices,
			message.Plural("The path of %d URL is ignored, because a survey asks for the home page.",
				"The paths of %d URLs are ignored, because a survey asks for the home page.", withPath))
	}
	return list, nil
}

var errNotUTF8 = errtext.New("is not UTF-8")

func leftOutNotice(number int, text string, cause error) string {
	line, quoted := message.Code(number), fmt.Sprintf("%.80q", text)
	switch {
	case errors.Is(cause, errNotUTF8):
		return message.Sprintf("Line %v is left out, because %s is not UTF-8. Save the list as UTF-8.", line, quoted)
	case errors.Is(cause, siteurl.ErrScheme):
		return message.Sprintf("Line %v is left out, because %s is neither http nor https.", line, quoted)
	case errors.Is(cause, siteurl.ErrPort):
		return message.Sprintf("Line %v is left out, because the port of %s is not between 1 and 65535.", line, quoted)
	}
	return message.Sprintf("Line %v is left out, because %s is not a domain or a URL.", line, quoted)
}

// scanLines also ends a line at a bare CR, as some spreadsheets do.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func parseSite(text string) (site string, hasPath bool, err error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		return "", false, errNotUTF8
	}
	u, err := siteurl.Parse(text)
	if err != nil {
		return "", false, err
	}
	// A lone word is far more likely a column's heading than a host.
	if !strings.Contains(text, "://") && !strings.ContainsAny(u.Host, ".:") && u.Host != "localhost" && u.Scheme == "https" {
		return "", false, siteurl.ErrNoSite
	}
	return u.Scheme + "://" + u.Host, u.RequestURI() != "/", nil
}
