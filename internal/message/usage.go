package message

// The frame of --help, and the commands and flags that cobra adds.
var (
	UsageHeading     = text("Usage:")
	UsageExamples    = text("Examples:")
	UsageCommands    = text("Available Commands:")
	UsageFlags       = text("Flags:")
	UsageGlobalFlags = text("Global Flags:")
	UsageDefault     = with2[string, string]("{help} (default {value})")
	UsageMore        = with1[string](`Use "{program} [command] --help" for more information about a command.`)

	HelpHelp           = text("Show the help of a command")
	HelpHelpFlag       = text("show this help")
	HelpVersionFlag    = text("show the version")
	HelpCompletion     = with1[string]("Print the script that completes commands in {shell}")
	HelpCompletionLoad = text("To have commands completed, run this line, or add it to your shell's start-up file:")
	HelpNoDescriptions = text("complete without descriptions")
)

// Bad usage.
var (
	UsageSeeHelp          = with2[string, string](`{error}; see "{command} --help"`)
	UsageUnknownFlag      = with1[string]("unknown flag: {flag}")
	UsageFlagNeedsValue   = with1[string]("flag needs an argument: {flag}")
	UsageBadValue         = with3[string, string, string](`invalid argument {value} for "{flag}" flag: {error}`)
	UsageWantsBool        = text("it is true or false")
	UsageWantsNumber      = text("it is a whole number")
	UsageWantsPort        = text("it is a port from 1 to 65535")
	UsageWantsDuration    = text("it is a time such as 30s or 2m")
	UsageWantsList        = text("it is a list with commas and no quotes")
	UsageUnknownCommand   = with2[string, string](`unknown command {name} for "{command}"`)
	UsageDidYouMean       = with1[string]("Did you mean {commands}?")
	UsageTooManyArguments = with2[int, int]("accepts at most {most} arg(s), received {given}")
	UsageWrongArguments   = with2[int, int]("accepts {wanted} arg(s), received {given}")
	UsageFlagsConflict    = with1[string]("{flags} cannot be given together")
)
