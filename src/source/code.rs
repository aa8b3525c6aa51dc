//! The one table of diagnostic codes. A released name never changes; `docs/diagnostics.md` explains each.

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

codes! {
    // The command line and files
    Usage = "usage",
    Internal = "internal",
    Unreadable = "unreadable",
    Unwritable = "unwritable",
    NoReport = "no-report",
    OutOfMemory = "out-of-memory",
    NotText = "not-text",
    Encoding = "encoding",

    // Syntax
    Syntax = "syntax",
    TooLarge = "too-large",
    FactorialOrNotEqual = "factorial-or-not-equal",
    NoAssignment = "no-assignment",
    LookAlike = "look-alike",
    TextDirection = "text-direction",
    LostLineBreaks = "lost-line-breaks",
    SurprisingGrouping = "surprising-grouping",

    // Names and types
    UnknownName = "unknown-name",
    DuplicateName = "duplicate-name",
    TypeMismatch = "type-mismatch",
    WrongArguments = "wrong-arguments",
    NotAssignable = "not-assignable",
    NotConstant = "not-constant",
    ForwardDeclaration = "forward-declaration",
    NoBody = "no-body",
    Component = "component",
    Unassigned = "unassigned",
    NoEffect = "no-effect",
    EmptyBody = "empty-body",
    MisleadingIndentation = "misleading-indentation",
    NoElementType = "no-element-type",
    Refinement = "refinement",
    Import = "import",
    NotPortable = "not-portable",

    // Constants
    MissingConstant = "missing-constant",
    UnknownConstant = "unknown-constant",
    ConstantFails = "constant-fails",
    FalseAxiom = "false-axiom",
    EmptyType = "empty-type",
    DifferentKeys = "different-keys",

    // Checks
    NeverEnabled = "never-enabled",
    Symmetry = "symmetry",
    Reduction = "reduction",
    NothingToCheck = "nothing-to-check",
    UnknownCheck = "unknown-check",
    Vacuous = "vacuous",
    TrivialPostcondition = "trivial-postcondition",
    UndefinedPostcondition = "undefined-postcondition",
    NeverChecked = "never-checked",
    FirstChoice = "first-choice",
    LongLoop = "long-loop",
    NoTrace = "no-trace",
    TooManyInputs = "too-many-inputs",
    ManyOrders = "many-orders",
    Slow = "slow",
    Checkpoint = "checkpoint",
    Cluster = "cluster",
    NoAlgorithm = "no-algorithm",

    // Rulesheets
    NoGoal = "no-goal",
    NeverWins = "never-wins",
    NoRole = "no-role",
    UnsafeRule = "unsafe-rule",
    Unstratified = "unstratified",
    GrowingRecursion = "growing-recursion",
    MisplacedKeyword = "misplaced-keyword",
    UnsupportedRule = "unsupported-rule",
    PastedPage = "pasted-page",
    RulesInComment = "rules-in-comment",
    UndefinedRelation = "undefined-relation",
    MixedArity = "mixed-arity",
    HiddenFact = "hidden-fact",
    OutsideBase = "outside-base",
    FreeInNegation = "free-in-negation",
    FullStop = "full-stop",
    ReservedName = "reserved-name",
    GameFault = "game-fault",
    NoPureValue = "no-pure-value",
}
