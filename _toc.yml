format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/quickstart
      - file: book/practice/own_data
      - file: book/practice/which_method
      - file: book/practice/evaluate
  - caption: Foundations
    chapters:
      - file: book/foundations/svm_dual
      - file: book/foundations/graphs
      - file: book/foundations/mmd
  - caption: Few labels
    chapters:
      - file: book/yang2025/method
      - file: book/yang2025/experiments
      - file: book/singla2021/method
      - file: book/singla2021/experiments
      - file: book/singla2021/images
  - caption: "A shifted domain: the classics"
    chapters:
      - file: book/adaptation/components
      - file: book/adaptation/subspaces
      - file: book/adaptation/regularization
      - file: book/adaptation/reweighting
      - file: book/adaptation/experiments
      - file: book/adaptation/other_baselines
  - caption: "A shifted domain: three papers"
    chapters:
      - file: book/zang2023/method
      - file: book/zang2023/experiments
      - file: book/he2018/method
      - file: book/he2018/experiments
      - file: book/azimifar/method
      - file: book/azimifar/repair
      - file: book/azimifar/experiments
  - caption: Reference
    chapters:
      - file: book/reference/ledger
      - file: book/reference/errata
      - file: book/reference/methods
      - file: book/reference/speed
      - file: book/reference/datasets
      - file: book/reference/experiments
      - file: book/reference/matlab
      - file: book/reference/api
      - file: book/reference/adding_a_paper
      - file: book/reference/glossary
      - file: book/reference/bibliography
