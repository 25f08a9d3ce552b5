from bayeszoo.cli import main

raise SystemExit(main())
