package conf

import "strings"

// skipLua moves past the "}" that closes a Lua block. Braces inside Lua's
// strings and comments do not count.
func (p *parser) skipLua(d *Directive) *parseError {
	for depth := 1; p.pos < len(p.text); {
		rest := p.text[p.pos:]
		switch c := rest[0]; {
		case c == '"' || c == '\'':
			for p.pos++; p.pos < len(p.text) && p.text[p.pos] != c && p.text[p.pos] != '\n'; {
				p.advance()
			}
			p.pos = min(p.pos+1, len(p.text))
		case strings.HasPrefix(rest, "--"):
			p.pos += len("--")
			if !p.skipLongBracket() {
				p.skipPast("\n")
			}
		case p.skipLongBracket():
		default:
			p.pos++
			switch c {
			case '{':
				depth++
			case '}':
				depth--
				if depth == 0 {
					return nil
				}
			}
		}
	}
	return p.file.errorAt(d.Start, `this Lua block is never closed: a "}" is missing`)
}

// skipLongBracket skips [[...]] or [==[...]==], if one starts here.
func (p *parser) skipLongBracket() bool {
	inner, ok := strings.CutPrefix(p.text[p.pos:], "[")
	rest := strings.TrimLeft(inner, "=")
	if !ok || !strings.HasPrefix(rest, "[") {
		return false
	}
	p.skipPast("]" + inner[:len(inner)-len(rest)] + "]")
	return true
}

// skipPast moves past the next occurrence of end, or to the end of the text.
func (p *parser) skipPast(end string) {
	_, after, _ := strings.Cut(p.text[p.pos:], end)
	p.pos = len(p.text) - len(after)
}
