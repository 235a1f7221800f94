"""The Whoosh index and its bitmap codec. No other package imports Whoosh."""

import warnings

# Python warns of Whoosh's old syntax as it compiles it, which some installers leave to run time.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*\bwhoosh\b")
