package model

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// The causes of a Problem.
const (
	OtherCause  sim.Cause = iota
	MissingFile           // an include, a folder or a document root is not on this machine

	folderForbidden
	hasPlaceholder
	templatedEntries
	badAddress
	zoneElsewhere
	valueTooLong
	setByLua
	circularVariable
	undefinedVariable
	runTimeVariable
	regexTimedOut
	regexInvalid
	templatedLine
	otherService
	contentType
	timeOfDay
	repeatedHeader
	passwordUnread
	linkOwner
	randomFile
	partOfConfig
	geoIPLookup
)

// A problemKey identifies a Problem without its place or its wording, so it is the same in a patched config.
type problemKey struct {
	cause   sim.Cause
	subject string
}

func newProblem(at *conf.Directive, key problemKey) *sim.Problem {
	return &sim.Problem{At: LineOf(at), Cause: key.cause, Reason: key.reason(), Subject: key.subject}
}

// problem is newProblem for a request under way. Each problem is worded only once in a session.
func (s *Session) problem(at *conf.Directive, cause sim.Cause, subject string) *sim.Problem {
	return s.problems.get(at, problemKey{cause, subject}, newProblem)
}

func (k problemKey) reason() string {
	switch subject := k.subject; k.cause {
	case MissingFile:
		return message.Sprintf("The folder %s is not on this machine, so its files are not known.", subject)
	case folderForbidden:
		return message.Sprintf("This user has no permission to look inside the folder %s.", subject)
	case hasPlaceholder:
		return message.Sprintf("%s contains a template placeholder.", subject)
	case templatedEntries:
		return message.Sprintf("The template puts map entries in place of %s.", subject)
	case badAddress:
		return message.Sprintf("%s cannot be read as an IP address or range.", subject)
	case zoneElsewhere:
		return message.Sprintf("Zone %s is defined outside these files, so its key is not known.", subject)
	case valueTooLong:
		return message.Sprintf("The value of %s grows too long to evaluate.", subject)
	case setByLua:
		return message.Sprintf("Lua code may set the variable $%s.", subject)
	case circularVariable:
		return message.Sprintf("The variable $%s depends on itself, or on too many other variables.", subject)
	case undefinedVariable:
		return message.Sprintf("The variable $%s is not defined in these files.", subject)
	case runTimeVariable:
		return message.Sprintf("The variable $%s is known only while nginx runs.", subject)
	case regexTimedOut:
		return pattern.WhyUnknown(subject, pattern.ErrTimeout)
	case regexInvalid:
		return pattern.WhyUnknown(subject, nil)
	case templatedLine:
		return message.Sprintf("The template decides whether this line is present.")
	case otherService:
		return message.Sprintf("auth_request lets another service decide who gets in.")
	case contentType:
		return message.Sprintf("This header depends on the content type of the response.")
	case repeatedHeader:
		return message.Sprintf("The header behind %s is repeated. "+
			"nginx joins its lines since version 1.23, and older versions take the first line.", subject)
	case passwordUnread:
		return message.Sprintf("crawlbrake does not read password files, so it cannot tell whether the password of %s is right.", subject)
	case linkOwner:
		return message.Sprintf("disable_symlinks refuses the symlink %s if the link and its target have different owners on the server.",
			subject)
	case randomFile:
		return message.Sprintf("random_index may choose any file in %s, and the files may get different answers.", subject)
	case geoIPLookup:
		return message.Sprintf("%s comes from a GeoIP database, and its value for this client is not known.", subject)
	case timeOfDay:
		return message.Sprintf("This expires directive depends on the time of day.")
	}
	return "" // OtherCause is worded where it is found
}

// AdviceFor says how the user can settle what cannot be known. It is "" if the usual advice is all there is.
func AdviceFor(p sim.Problem) string {
	switch at := DirectiveAt(p.At); {
	case at == nil, p.Advice != "":
		return p.Advice
	case p.Cause == MissingFile:
		return message.Sprintf("Run this on the server, or point to a copy of the file or folder with --map /PATH=COPY.")
	case p.Cause == geoIPLookup:
		return message.Sprintf(`Exempt the search crawlers' published IP ranges in a geo block, or see what they really get with ` +
			`"crawlbrake logs".`)
	case p.Cause == folderForbidden:
		return message.Sprintf("Run this as a user who may read the folder.")
	case p.Cause == zoneElsewhere, p.Cause == undefinedVariable, p.Cause == partOfConfig:
		return message.Sprintf("Check the whole config. On the server, run: nginx -T | crawlbrake check -")
	case p.Cause == hasPlaceholder, p.Cause == templatedEntries, at.Conditional, conf.HasPlaceholder(at.File.LineAt(at.Start)),
		conf.HasPlaceholder(at.Text):
		return message.Sprintf("Give the template's values with --var NAME=VALUE, or check the file that the template makes.")
	}
	return ""
}

// LineOf returns nil for no directive.
func LineOf(d *conf.Directive) sim.Line {
	if d == nil {
		return nil
	}
	return d
}

// DirectiveAt undoes LineOf.
func DirectiveAt(line sim.Line) *conf.Directive {
	d, _ := line.(*conf.Directive)
	return d
}

// unreadInclude is the Problem of an include whose Unread is set.
func unreadInclude(d *conf.Directive) *sim.Problem {
	problem := &sim.Problem{At: d, Reason: d.Unread.Reason(), Subject: d.Unread.Path, IsPresumedEmpty: d.Unread.PresumedEmpty}
	switch d.Unread.Cause {
	case conf.FileNotFound, conf.FolderNotFound:
		problem.Cause = MissingFile
	case conf.NotConfig:
		problem.Advice = d.Unread.Foreign.Advice
	}
	return problem
}
