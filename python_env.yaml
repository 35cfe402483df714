python: "3.14.8"
build_dependencies:
  - pip
dependencies:
  - -r requirements.txt
