name: myop
abbr: mo
