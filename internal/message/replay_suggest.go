package message

// What "replay --suggest" says of its room to spare and of heavy bots.
var (
	SuggestVerdict = with2[string, int](
		"These budgets leave room to spare. In this log, they refuse no search crawler, and at most "+
			"{refused} of {count} visitor.",
		"These budgets leave room to spare. In this log, they refuse no search crawler, and at most "+
			"{refused} of {count} visitors.")
	SuggestDryRun        = text("A log shows only what has happened so far. Try the suggested budgets as a dry run first.")
	SuggestTitleTightest = text("The tightest budgets, for information")
	SuggestTightest      = text("The tightest budgets just fit this log, so do not use them. A suggestion is twice as large, and" +
		" never below what an ordinary page view or an ordinary crawl needs.")
	SuggestColumnBudget    = text("budget")
	SuggestColumnTightest  = text("tightest")
	SuggestColumnSuggested = text("suggested")
	SuggestHeavyBots       = with3[string, string, int]("The heaviest bots, {bots}, made {requests} of the {count} requests.")
	SuggestBotRate         = with2[string, string]("Both suggestions slow {bots} to {rate}.")
	SuggestBlockIsAChoice  = text("Whether you want such bots at all is your choice, so the lines for that are comments in the " +
		"YAML.")
)
