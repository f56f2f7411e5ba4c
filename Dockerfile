# Grading on macOS or Windows. course_docs/container.md says how to build and run it.
FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY . /kit
RUN cd /kit \
    && pip install --no-cache-dir --constraint constraints.txt ".[nbgrader]" \
        $(printf ' --requirement %s' assignments/*/requirements.txt)
WORKDIR /course
ENTRYPOINT ["autograder"]
