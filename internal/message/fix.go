package message

// What the user of a patch should know.
var (
	FixUncoveredPassword = text("It is behind auth_basic or auth_request, and the limit also slows password guessing.")
	FixUncoveredEncoded  = text("nginx would have to decode or normalise this path.")
	FixUncoveredTooMany  = text("The pattern has no room for more paths.")
	FixNoteSpread        = with1[string]("The patch is spread over {files}. If one of these files is put back alone, nginx " +
		"still starts and idle answers stay the same, but refusals may lose their headers or end as a 5xx. Run fix again " +
		"after that.")
	FixNoteRobotsUnread = text("robots.txt could not be read, so the sitemaps that it declares may not be covered. " +
		"Give it with --robots FILE.")
	FixNoteHomeQuery = text("A covered path is the home page with a query. If the application ignores that " +
		"query, clients can also spend the crawler files' budget on the home page.")
	FixNoteHeadroom = text("A zone is declared in another file, and could not be copied. So the crawler files stay in " +
		"that zone, with a larger burst than pages have here. If another site has a still larger burst in it, raise these numbers.")
	FixNoteLimitInBranch = with1[string]("The limit at {place} is inside a condition of the template, and the new lines " +
		"are outside it. So the crawler files have their limit even when that line is left out.")
	FixNoteConnectionsUnknown = with1[string]("A template fills in the number of connections at {place}. Check that the " +
		"new limit_conn lines allow no more than that.")
	FixNotePlaceholderPaths = text("A template fills in some paths of this server. The patch takes it that none of them " +
		"is a covered file.")
	FixNoteRenderedOften = with1[string]("The patch declares zones in the template {file}. nginx does not start if two " +
		"files declare one zone. If you render this template for several sites, add the site's placeholder to the new zones' names.")
	FixNotePageLost = with2[string, string](
		`Some refusals no longer get the page from "{directive}" in {file}.`)
	FixNoteHeaderLost  = with2[string, string](`Some refusals no longer get the header from "{directive}" in {file}.`)
	FixNoteBareRefusal = text("A request that is refused inside an error page gets no Retry-After. " +
		"Changing that needs recursive_error_pages, which is not safe in this server.")
	FixNoteHeadersSpread = with1[string]("Some refusals did not have {headers}, and now do.")
	FixNoteUnseen        = text("The proof could not see the parts below. Check that they set no limit_req_status, " +
		"limit_conn_status or error_page, and put no password, stricter limit or \"internal\" on the covered files.")
	FixNoteFragment = text("The http block is not in these files. If it has error_page, add_header with " +
		`"always", deny or a password, the patch needs more lines. Run fix on the main file to have them written.`)
	FixNoteRateUnknown = with1[string](
		"The rate of zone {zone} could not be seen. Set Retry-After to the seconds in which " +
			"it frees one request: 1 for 1r/s or more, 10 for 6r/m.")
	FixNoteEnvsubst = with1[string]("{file} is a template. If envsubst renders it without a list of variables, it erases " +
		"the variables of the patch. Give envsubst the list, as nginx's Docker image does.")
	FixNoteNoAccessLog = text("No access_log in these files applies, so there was no format to extend. Add a line " +
		"such as this one, and run fix again.")
	FixNoteLogGenerated   = with1[string]("The log format was not extended, because that would edit {file}.")
	FixNoteLogFormatApart = with1[string](
		"The log format {name} is defined in one file and used in another. nginx does not " +
			"start if the definition alone is removed.")
)

// Why a site or a file gets no patch.
var (
	FixProofTooManyUnknowns     = text("An answer depends on too many things that cannot be seen.")
	FixProofAnswerChanges       = with3[string, string, string]("The answer for {path} would change from {old} to {new}.")
	FixProofRefusalChanges      = with2[string, string]("A refusal would change from {old} to {new}.")
	FixProofBackendErrorChanges = with3[Code, string, string](
		"A {status} from the application would change from {old} to {new}.")
	FixProofErrorChanges = with4[Code, string, string, string](
		"A {status} in the block at {place} could change from {old} to {new}.")
	FixProofLimitsChange = with1[string]("The limits on {path} would change.")
	FixProofStillShared  = with1[string]("{path} would still share a budget with pages.")
	FixProofOtherBudget  = with1[string]("The limit on {path} depends on what happens later in the request. In a budget " +
		"of its own, some clients would be limited more, or less, than they are now.")
	FixProofVariableChanges = with2[string, string]("For {path}, the variable {name} would get another value.")
	FixProofWrongRefusal    = with2[string, string]("A refusal by the limit at {place} would end as {status}, and not " +
		"as a 429 with Retry-After and no-store. Another error_page, rewrite or header of this server gets in the way.")
	FixProofInvalid        = text("nginx would refuse the patched config.")
	FixProofEditsGenerated = with1[string]("The patch would have to edit {file}.")
	FixLeftSnippet         = text("This is a snippet, and the server block that includes it is not in these files.")
	FixLeftOtherSite       = with1[string]("The patch would also change {site}.")
	FixLeftGenerated       = text("Another program rewrites this file.")
	FixLeftTemplatedLimit  = text("A template fills in this limit, and its zone is in another file. The new zones " +
		"must stand beside that one, so the two files would depend on each other.")
	FixLeftCapture = text("This line uses a numbered group of the regex server_name. The regex in the patch " +
		"would erase that group.")
	FixAdviceNameGroup     = text(`Name the group, as in (?<sub>...), use $sub here, and run "crawlbrake fix" again.`)
	FixAdviceEditGenerated = text("If this file is that program's source, run fix with --edit-generated.")
	FixAdviceOnlyCounting  = text("The lines below keep pages from getting robots.txt refused, and leave the refusals as they are.")
)
