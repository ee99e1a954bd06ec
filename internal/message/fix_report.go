package message

// The report of fix.
var (
	FixChanged         = with1[string]("Changed {files}.")
	FixPatchChanges    = with1[int]("This patch changes {count} file.", "This patch changes {count} files.")
	FixProved          = text("The model confirms that no idle answer changes, and that each request is still counted.")
	FixNeedsNewerNginx = text("The patch needs nginx 1.17.6 or later.")
	FixOnlyByHand      = text("No file can be patched. The lines to add are below.")
	FixNoPatch         = text("No patch is offered, because none could be proved.")
	FixNothingToChange = text("Nothing to change: these limits have no fault that fix can patch.")
	FixNoteLabel       = text("Note:")
	FixNoteForLabel    = with1[string]("Note for {sites}:")
	FixCoveredLabel    = text("Covered:")
	FixNotCoveredLabel = text("Not covered:")
	FixUncoveredPath   = with1[string]("{path} still shares the budget of pages.")
	FixNotFixedLabel   = text("not fixed")
	FixLeftSite        = with1[string]("{site} gets no patch.")
	FixOnlyRefusals    = text("No limit here can refuse a crawler file. The patch only makes each refusal a 429 " +
		"with Retry-After.")
	FixUncoveredOthers = text("Any other path, such as a feed with another name. Add each with --crawler-file PATH.")
	FixLeftAfterPatch  = text("Left for you, with line numbers as they will be after the patch:")
	FixLeft            = text("Left for you:")
	FixSameLines       = text("The lines are the same as for the site above.")
	FixProvedLines     = text("The model confirms these lines:")
	FixUnprovedLines   = text("You can write these lines yourself. They are not proved for this site:")
	FixMoreSites       = with1[int](
		"... and {count} more site; --format json lists them all.",
		"... and {count} more sites; --format json lists them all.")
	FixUnknowns = with1[int](
		`"crawlbrake check" lists {count} unknown in this config, so there is no all-clear.`,
		`"crawlbrake check" lists {count} unknowns in this config, so there is no all-clear.`)
	FixRestored       = with2[string, string]("Restored {file} from {backup}")
	FixNotReloaded    = text("nginx was not reloaded. Test the config, then reload nginx.")
	FixApplyDiff      = with1[string]("Nothing was written. To apply it, save the diff and run: {command}")
	FixApplyDiffThere = with1[string]("Nothing was written. To apply it, save the diff and run this on the server: " +
		"{command}")
	FixTryDryRun = text("Try it with --dry-run first, because patch refuses a symlink and still changes the " +
		"other files. If you name the main file, fix --write changes all files or none.")
	FixApplyWrite  = with1[string]("Nothing was written. To apply it, with a backup: {command}")
	FixApplyPipe   = with1[string]("Or pipe the diff to: {command}")
	FixTestPassed  = with1[string]("The test passed: {command}")
	FixNoTest      = text("No test was run, because no nginx on this machine is known to load this config.")
	FixRunThere    = text("Run these commands where the config is used.")
	FixTestLabel   = text("Test:")
	FixReloadLabel = text("Reload:")
	FixUndoLabel   = text("Undo:")
	FixBackupLabel = text("Backup:")
	FixInterrupted = with1[string]("A write was interrupted or is still running, so the config may be half written. Its " +
		"backup is {folder}.")
	FixInterruptedAdvice = text("Run fix with --write to finish the job, or with --undo to restore the files.")
	FixStartsAgain       = with1[string]("An earlier run was interrupted. The files were restored from {folder}, to start " +
		"again.")
)
