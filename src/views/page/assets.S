// The page's template, script and style, as C strings.

  .macro embed name, file
  .globl \name
\name:
  .incbin "\file"
  .byte 0
  .endm

  .section .rodata
  embed strata_page_template, page.html
  embed strata_page_script, main.js
  embed strata_page_style, main.css

  .section .note.GNU-stack, "", @progbits
